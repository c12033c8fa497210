// The image's HEALTHCHECK runs this script, because the base image has no curl.
import http from "node:http";
import https from "node:https";

const { RUNLIGHT_PORT, RUNLIGHT_TLS_CERT } = process.env;
// The certificate is not verified, because it is not issued for the loopback address. The request holds no secret.
const request = { host: "127.0.0.1", port: RUNLIGHT_PORT || 4318, path: "/healthz", rejectUnauthorized: false };

(RUNLIGHT_TLS_CERT ? https : http)
  .get(request, ({ statusCode }) => process.exit(statusCode === 200 ? 0 : 1))
  .on("error", (error) => {
    console.error(error.message);
    process.exit(1);
  });
