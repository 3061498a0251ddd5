"""The strict provider under every host name, for programs that are given it as their network proxy."""

import json
import ssl
from contextlib import suppress
from functools import cache

import trustme

from tests.support.provider import ENDPOINTS, Handler, Provider

_MODEL_CALLS = (*(ending[1:] for ending in ENDPOINTS), "count_tokens", "countTokens")


class Internet(Provider):
    """It answers each tunnel itself, with a certificate for the host that was asked for."""

    def __init__(self, folder):
        super().__init__()
        self.RequestHandlerClass = TunnelHandler
        self.pages = {}
        """JSON answers, by the end of their path. Any other path that is no call to a model gets a 404."""
        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(bundle := folder / "authority.pem")
        self.tls_for = cache(self._tls_for)
        trusted = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "REQUESTS_CA_BUNDLE")
        self.variables = dict.fromkeys(trusted, str(bundle)) | {"HTTPS_PROXY": self.url}

    def _tls_for(self, host):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.authority.issue_cert(host).configure_cert(context)
        return context

    def hosts_given(self, credential):
        return {each.headers["host"] for each in self.received if credential in str(each.headers) + each.path}


class TunnelHandler(Handler):
    def finish(self):
        with suppress(OSError), self.connection:  # clients hang up when they please
            super().finish()

    def handle(self):
        with suppress(ssl.SSLError):
            super().handle()

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        tls = self.server.tls_for(self.path.rpartition(":")[0])
        self.connection = tls.wrap_socket(self.connection, server_side=True)
        self.rfile, self.wfile = self.connection.makefile("rb"), self.connection.makefile("wb")
        self.close_connection = False

    def write_chunk(self, data):
        super().write_chunk(data)
        self.wfile.flush()

    def do_GET(self):
        self.send(self.receive(), *self.page())

    def do_HEAD(self):
        self.send_response(200)
        self.end_headers()

    def respond(self, received):
        is_call = self.path.partition("?")[0].endswith(_MODEL_CALLS) or "/v1internal:" in self.path
        return super().respond(received) if is_call else self.page()

    def page(self):
        for ending, page in self.server.pages.items():
            if self.path.partition("?")[0].endswith(ending):
                return 200, json.dumps(page).encode()
        return 426 if "upgrade" in self.headers else 404, b"{}"
