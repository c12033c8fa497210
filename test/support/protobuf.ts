/** Encodes and decodes OTLP with protobufjs, as a reference that shares no code with the collector's decoder. */
import protobuf from "protobufjs";

const { root } = protobuf.parse(`
  syntax = "proto3";
  message AnyValue {
    oneof value {
      string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
      ArrayValue array_value = 5; KeyValueList kvlist_value = 6; bytes bytes_value = 7;
    }
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
  message KeyValue { string key = 1; AnyValue value = 2; int32 key_strindex = 3; }
  message Resource { repeated KeyValue attributes = 1; uint32 dropped_attributes_count = 2; }
  message Scope { string name = 1; string version = 2; }
  message Event { fixed64 time_unix_nano = 1; string name = 2; repeated KeyValue attributes = 3; }
  message Link { bytes trace_id = 1; bytes span_id = 2; string trace_state = 3; repeated KeyValue attributes = 4; }
  message SpanStatus { string message = 2; int32 code = 3; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; string trace_state = 3; bytes parent_span_id = 4; string name = 5;
    int32 kind = 6; fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9; uint32 dropped_attributes_count = 10; repeated Event events = 11;
    repeated Link links = 13; SpanStatus status = 15; fixed32 flags = 16; string from_the_future = 99;
  }
  message Log {
    fixed64 time_unix_nano = 1; int32 severity_number = 2; string severity_text = 3; AnyValue body = 5;
    repeated KeyValue attributes = 6; uint32 dropped_attributes_count = 7; fixed32 flags = 8;
    bytes trace_id = 9; bytes span_id = 10; fixed64 observed_time_unix_nano = 11; string event_name = 12;
  }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; string schema_url = 3; }
  message ScopeLogs { Scope scope = 1; repeated Log log_records = 2; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scope_logs = 2; }
  message Traces { repeated ResourceSpans resource_spans = 1; }
  message Logs { repeated ResourceLogs resource_logs = 1; }
  message PartialSuccess { int64 rejected = 1; string error_message = 2; }
  message Reply { PartialSuccess partial_success = 1; }
  message Any { string type_url = 1; bytes value = 2; }
  message Status { int32 code = 1; string message = 2; repeated Any details = 3; }
  message Duration { int64 seconds = 1; }
  message RetryInfo { Duration retry_delay = 1; }
`);

const withBinaryIds = (value, key) => {
  if (Array.isArray(value)) return value.map((each) => withBinaryIds(each));
  if (/^(trace|span|parentSpan)Id$/.test(key)) return Buffer.from(value, "hex");
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, withBinaryIds(each, name)]));
};

/** The protobuf form of an OTLP JSON request, given as an object or as text. */
export function toProtobuf(json) {
  const request = typeof json === "string" ? JSON.parse(json) : json;
  const type = root.lookupType(request.resourceLogs ? "Logs" : "Traces");
  return Buffer.from(type.encode(type.fromObject(withBinaryIds(request))).finish());
}

export function fromProtobuf(name, bytes) {
  const type = root.lookupType(name);
  return type.toObject(type.decode(new Uint8Array(bytes)), { longs: String });
}
