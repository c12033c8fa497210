/** The one import. It must come before a model client is built, because clients keep the `fetch` that they find. */
import { sdk } from "./singleton.ts";

sdk.register();
