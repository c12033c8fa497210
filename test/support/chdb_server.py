"""Serves ClickHouse's HTTP interface from PyPI's chdb, whose engine for ClickHouse 25.8 cannot listen by itself.

Usage: python chdb_server.py FOLDER. It prints its address, and runs until its standard input closes.

The engine has one session, so statements run one at a time and cannot be cancelled. There is one user, `writer` with
the password `test`, and there are no grants. A reply is sent only when its statement has finished.
"""

import json
import os
import re
import sys
import threading
import uuid
from base64 import b64encode
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

USER, PASSWORD = "writer", "test"
# These belong to the HTTP interface, and are not settings.
HTTP_PARAMETERS = {"query", "database", "query_id", "wait_end_of_query", "buffer_size", "default_format"}
# The HTTP status for an error code. Any other error has the status 500.
STATUS = {
    6: 400,
    27: 400,
    43: 400,
    53: 400,
    62: 400,
    117: 400,
    46: 404,
    47: 404,
    60: 404,
    81: 404,
    115: 404,
    159: 408,
    516: 403,
}
INSERT = re.compile(r"\s*(INSERT\s+INTO\s+\S+)\s+(FORMAT\s+\w+)\s*", re.IGNORECASE)
SELECT = re.compile(r"[\s(]*(SELECT|WITH)\b", re.IGNORECASE)
FORMAT = re.compile(r"\bFORMAT\s+(\w+)\s*$", re.IGNORECASE)


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


class Engine:
    def __init__(self, folder: Path) -> None:
        self.session = Session(str(folder / "db"))
        self.upload = folder / "upload"
        self.lock = threading.Lock()
        self.session.query("SET implicit_select = 0")

    def run(self, sql: str, data: bytes, parameters: dict[str, str]) -> tuple[bytes, dict[str, str]]:
        """Returns the output and the summary, or raises ClickHouse's error as a RuntimeError."""
        settings = {name: value for name, value in parameters.items() if name not in HTTP_PARAMETERS}
        # A session cannot leave read-only mode, so that setting goes into the statement.
        read_only = settings.pop("readonly", None)
        with self.lock:
            self.session.query(f"USE `{parameters.get('database', 'default')}`")
            try:
                self.set({name: literal(value) for name, value in settings.items()})
                if insert := INSERT.fullmatch(sql):
                    self.upload.write_bytes(data)
                    sql = f"{insert[1]} FROM INFILE {literal(str(self.upload))} {insert[2]}"
                else:
                    sql += data.decode()
                if sql.startswith("DROP "):
                    # This engine never removes a dropped table's files, so SYNC would wait for ever.
                    sql = sql.removesuffix(" SYNC")
                if read_only:
                    # The session would run several statements, where the server refuses them.
                    self.session.query(f"SELECT formatQuery({literal(sql)}) FORMAT Null")
                    # EXPLAIN would show the setting as a part of the statement that it explains.
                    if not sql.startswith("EXPLAIN"):
                        sql += f"\nSETTINGS readonly = {read_only}"
                result = self.session.query(sql, parameters.get("default_format", "TabSeparated"))
                summary = {
                    "read_rows": result.storage_rows_read(),
                    "read_bytes": result.storage_bytes_read(),
                    "written_rows": 0,
                    "written_bytes": 0,
                    "total_rows_to_read": result.storage_rows_read(),
                    "result_rows": result.rows_read(),
                    "result_bytes": result.bytes_read(),
                    "elapsed_ns": int(result.elapsed() * 1e9),
                }
                return result.bytes(), {name: str(value) for name, value in summary.items()}
            finally:
                self.set({name: "DEFAULT" for name in settings if not name.startswith("param_")})

    def set(self, values: dict[str, str]) -> None:
        if values:
            self.session.query("SET " + ", ".join(f"{name} = {value}" for name, value in values.items()))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    engine: Engine

    def answer(self) -> None:
        parameters = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        body = b"".join(self.chunks())
        sql, data = (parameters["query"], body) if parameters.get("query") else (body.decode(), b"")
        named_format = FORMAT.search(sql)
        output_format = named_format[1] if named_format else parameters.get("default_format", "TabSeparated")
        headers = {
            "X-ClickHouse-Server-Display-Name": "chdb",
            "X-ClickHouse-Query-Id": parameters.get("query_id") or str(uuid.uuid4()),
            "X-ClickHouse-Timezone": "UTC",
        }
        try:
            self.authenticate()
            output, summary = self.engine.run(sql, data, parameters)
        except RuntimeError as error:
            found = re.search(r"Code: (\d+)", str(error))
            code = int(found[1]) if found else 1001
            headers["X-ClickHouse-Exception-Code"] = str(code)
            text = str(error)
            # This setting is on by default in 25.8, and off in later versions.
            if output_format == "JSONCompact" and parameters.get("http_write_exception_in_output_format") != "0":
                text = json.dumps({"meta": [], "data": [], "rows": 0, "exception": text}, indent="\t")
            self.reply(STATUS.get(code, 500), headers, f"{text}\n".encode())
            return
        if output or SELECT.match(sql):
            headers["X-ClickHouse-Format"] = output_format
        headers["X-ClickHouse-Summary"] = json.dumps(summary, separators=(",", ":"))
        self.reply(200, headers, output)

    def handle_one_request(self) -> None:
        """Parameters travel in the request line, and the base class allows it only 64 KiB."""
        try:
            self.raw_requestline = self.rfile.readline(2**20)
            if self.raw_requestline and self.parse_request():
                self.answer()
            else:
                self.close_connection = True
        except ConnectionError:
            self.close_connection = True

    def authenticate(self) -> None:
        basic = "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        named = (self.headers["X-ClickHouse-User"], self.headers["X-ClickHouse-Key"])
        if self.headers["Authorization"] != basic and named != (USER, PASSWORD):
            raise RuntimeError("Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)")

    def chunks(self) -> Iterator[bytes]:
        if self.headers["Transfer-Encoding"] != "chunked":
            yield self.rfile.read(int(self.headers["Content-Length"] or 0))
            return
        while size := int(self.rfile.readline() or b"0", 16):
            yield self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()

    def reply(self, status: int, headers: dict[str, str], body: bytes) -> None:
        """ClickHouse 25.8 sends every body in chunks, and does not yet send the header X-ClickHouse-Exception-Tag."""
        self.send_response_only(status)
        for name, value in {
            **headers,
            "Content-Type": "text/plain; charset=UTF-8",
            "Transfer-Encoding": "chunked",
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((b"%x\r\n%b\r\n" % (len(body), body) if body else b"") + b"0\r\n\r\n")


def main() -> None:
    # The engine would wait for the rows of an insert on standard input, so it gets an empty one.
    parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    Handler.engine = Engine(Path(sys.argv[1]))
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    os.read(parent, 1)
    # An orderly exit would wait for the engine's background work, on data that is about to be removed.
    os._exit(0)


if __name__ == "__main__":
    main()
