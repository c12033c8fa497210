/** What `printStackTrace`, Logback and Log4j print for Java, Kotlin and Scala. */
import type { StackFormat, StackFrame, StackSection } from "./format.ts";

const FRAME =
  /^at ([^\s(]+)\((?:Native Method|Unknown Source|<generated>|([\w$-]+\.\w+|SourceFile))(?::(-?\d{1,9}))?\)/;
const RUNTIME = /^(?:java|javax|jdk|sun|com\.sun|kotlin|kotlinx|scala|groovy|clojure)\./;
/** A frame does not say which jar it is from, so libraries are known by their packages. */
const LIBRARY_PACKAGES = `
  akka ch.qos.logback com.amazonaws com.anthropic com.azure com.fasterxml com.google com.microsoft com.mongodb
  com.mysql com.openai com.squareup com.zaxxer dev.langchain4j feign io.github.resilience4j io.grpc io.ktor io.lettuce
  io.micrometer io.micronaut io.modelcontextprotocol io.netty io.opentelemetry io.quarkus io.reactivex io.smallrye
  io.temporal io.undertow io.vertx jakarta net.bytebuddy okhttp3 okio oracle org.apache org.aspectj org.eclipse
  org.glassfish org.hibernate org.jboss org.jooq org.junit org.postgresql org.slf4j org.springframework reactor
  redis.clients retrofit2 software.amazon`
  .trim()
  .split(/\s+/);
/** Generated classes have names that change with each start. */
const GENERATED = /\$\$(?:Lambda|SpringCGLIB|EnhancerBy|FastClassBy)|\$Proxy\d|_ClientProxy\./;

export const java: StackFormat = {
  language: "java",
  isFrame: (line) => FRAME.test(line.trim()),
  parse(lines) {
    let section: StackSection = { heading: "", frames: [] };
    const sections = [section];
    // A suppressed exception, and its own indented causes, did not cause this one.
    let isSuppressed = false;
    for (const line of lines) {
      const text = line.trim();
      if (line.startsWith("Caused by: ")) {
        section = { heading: text.slice("Caused by: ".length), frames: [] };
        sections.push(section);
        isSuppressed = false;
        continue;
      }
      isSuppressed ||= text.startsWith("Suppressed: ");
      if (isSuppressed) continue;
      const frame = frameOf(text);
      if (frame) section.frames.push(frame);
      else if (section.frames.length === 0) section.heading ||= text.replace(/^Exception in thread "[^"]*" /, "");
    }
    return sections;
  },
};

function frameOf(text: string): StackFrame | undefined {
  const [, qualified, file = "", line] = FRAME.exec(text) ?? [];
  if (qualified === undefined) return undefined;
  // A class loader and a module come before the class, and a hidden class has its address after its name.
  const method = qualified.replace(/\/0x[0-9a-f]+/, "");
  const name = method.slice(method.lastIndexOf("/") + 1);
  const isLibrary = GENERATED.test(name) || LIBRARY_PACKAGES.some((prefix) => name.startsWith(`${prefix}.`));
  const origin = RUNTIME.test(name) ? "runtime" : isLibrary ? "library" : "application";
  return { function: name, file, line: Number(line) > 0 ? Number(line) : null, origin };
}
