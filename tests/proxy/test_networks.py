"""Company proxies and authorities. Only the test's own proxy knows the name `provider.test`."""

import base64
import json
import ssl
from datetime import datetime
from urllib.parse import quote

import pytest
import trustme

from anna_tui.proxy.addresses import AUTHORITY_VARIABLES, bind, network_variables, url_of
from anna_tui.proxy.network import network_proxy
from anna_tui.service.notices import latest_notices
from tests.support.clients import KEY
from tests.support.networks import company_proxy, upstream_with
from tests.support.proxy import proxy_for

GATEWAY = "https://provider.test"
PASSWORD = "s3cr@t#pä/ss:word"


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def authority_file(authority, home):
    authority.cert_pem.write_to_path(home / "company ca.pem")
    return str(home / "company ca.pem")


@pytest.fixture
def trusted(authority_file, monkeypatch):
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", authority_file)


def server_tls(authority, names=("provider.test", "127.0.0.1", "127.0.0.2"), **options):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*names, **options).configure_cert(context)
    return context


@pytest.fixture
async def secure(authority):
    async with upstream_with(tls=server_tls(authority)) as upstream:
        yield upstream


@pytest.fixture
def call(workspace, provider, capfd):
    """Makes two requests through a new anna, and checks that no credential got out on the way."""

    async def call(upstream, status=200):
        async with proxy_for(workspace, provider, upstream) as proxy:
            for _ in range(2):  # the second finds a connection open
                response, answer = await proxy.post(f"/v1/files?key={KEY}", b"{}", {"x-api-key": KEY})
                assert response.status == status, answer
        stored = (file.read_bytes() for file in workspace.database.path.parent.iterdir())
        seen = b"".join([answer, *stored, *map(str.encode, capfd.readouterr())])
        secrets = (KEY, "s3cr", base64.b64encode(b"ada:s3cr@").decode())
        assert not [secret for secret in secrets if secret.encode() in seen]
        if status == 200:
            return answer.decode()
        return json.loads(answer)["error"]["message"], response.headers.get("x-should-retry")

    return call


@pytest.mark.parametrize("variable", AUTHORITY_VARIABLES)
async def test_each_agents_variable_adds_an_authority(call, secure, authority_file, monkeypatch, variable):
    monkeypatch.setenv(variable, authority_file)
    assert await call(f"https://127.0.0.1:{secure.port}") == "hello"


async def test_an_unknown_authority_gets_the_remedy_and_no_key(call, secure, workspace):
    message, retry = await call(f"https://127.0.0.1:{secure.port}", 502)
    assert "set NODE_EXTRA_CA_CERTS or SSL_CERT_FILE" in message and retry == "false"
    assert not secure.requests
    assert "NODE_EXTRA_CA_CERTS" in (await latest_notices(workspace))[0].text


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"names": ["other.test"]}, "mismatch"), ({"not_after": datetime(2020, 1, 1)}, "expired")],
)
async def test_a_trusted_authority_does_not_excuse_a_bad_certificate(
    call, trusted, authority, options, cause
):
    async with upstream_with(tls=server_tls(authority, **options)) as upstream:
        message, _ = await call(f"https://127.0.0.1:{upstream.port}", 502)
    assert cause in message and "clock" in message and not upstream.requests


async def test_an_unusable_file_is_named_and_the_others_still_count(
    call, secure, trusted, home, monkeypatch, workspace
):
    (home / "empty.pem").write_text("not a certificate")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "~/empty.pem")
    monkeypatch.setenv("CURL_CA_BUNDLE", "~/gone.pem")
    assert await call(f"https://127.0.0.1:{secure.port}") == "hello"
    assert {notice.text for notice in await latest_notices(workspace)} == {
        f"REQUESTS_CA_BUNDLE is ignored: {home}/empty.pem holds no PEM certificate.",
        f"CURL_CA_BUNDLE is ignored: {home}/gone.pem cannot be read (No such file or directory).",
    }


async def test_a_gateway_that_wants_a_client_certificate_gets_it(call, trusted, authority, home, monkeypatch):
    tls, identity = server_tls(authority), authority.issue_cert("ada@company.test")
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.configure_trust(tls)
    identity.cert_chain_pems[0].write_to_path(home / "ada.crt")
    identity.private_key_pem.write_to_path(home / "ada.key")
    async with upstream_with(tls=tls) as upstream:
        await call(url := f"https://127.0.0.1:{upstream.port}", 502)
        monkeypatch.setenv("CLAUDE_CODE_CLIENT_CERT", str(home / "ada.crt"))
        monkeypatch.setenv("CLAUDE_CODE_CLIENT_KEY", str(home / "ada.key"))
        assert await call(url) == "hello"


async def test_https_to_a_plain_port_says_that_tls_failed(call):
    async with upstream_with() as upstream:
        assert "TLS failed" in (await call(f"https://127.0.0.1:{upstream.port}", 502))[0]


@pytest.mark.parametrize(
    ("variable", "form"),
    [
        ("HTTPS_PROXY", f"http://ada:{quote(PASSWORD, '')}@{{}}/"),
        ("https_proxy", f"http://ada:{PASSWORD}@{{}}"),
        ("ALL_PROXY", f"ada:{PASSWORD}@{{}}"),
    ],
)
async def test_a_tunnel_has_the_password_outside_and_the_key_inside(
    call, secure, trusted, monkeypatch, variable, form
):
    async with company_proxy(secure, login=f"ada:{PASSWORD}") as gate:
        monkeypatch.setenv(variable, form.format(gate.address))
        assert await call(f"{GATEWAY}/my team/ü%2F1/?api-version=2#top") == "hello"
    [head] = gate.heads
    assert head.startswith("CONNECT provider.test:443 ") and KEY not in head
    for request in secure.requests:
        assert request.raw_path == f"/my%20team/%C3%BC%2F1/v1/files?key={KEY}&api-version=2"
        assert {name.lower() for name in request.headers} == {"host", "x-api-key", "content-length"}


async def test_the_proxy_itself_may_use_tls(call, secure, trusted, authority, monkeypatch):
    async with company_proxy(secure, tls=server_tls(authority)) as gate:
        monkeypatch.setenv("HTTPS_PROXY", f"https://{gate.address}")
        assert await call(GATEWAY) == "hello"


async def test_a_plain_upstream_goes_by_http_proxy(call, monkeypatch):
    async with upstream_with() as upstream, company_proxy(upstream, login=f"ada:{PASSWORD}") as gate:
        monkeypatch.setenv("HTTP_PROXY", f"http://ada:{PASSWORD}@{gate.address}")
        assert await call("http://provider.test") == "hello"
    assert gate.heads[0].startswith("POST http://provider.test/v1/files")


@pytest.mark.parametrize(
    ("options", "words", "retry"),
    [
        ({"login": "ada:another"}, "wants a valid user name and password", "false"),
        ({"status": 403}, "refused it (403). If the host can be reached without it", "false"),
        ({"status": 503}, "refused it (503)", None),
        ({}, "set NODE_EXTRA_CA_CERTS", "false"),
    ],
)
async def test_a_failure_at_the_proxy_names_it(call, secure, monkeypatch, options, words, retry):
    async with company_proxy(secure, **options) as gate:
        monkeypatch.setenv("HTTPS_PROXY", f"http://ada:{PASSWORD}@{gate.address}")
        message, told = await call(GATEWAY, 502)
    assert words in message and f"the proxy {gate.address} (HTTPS_PROXY)" in message and told == retry


async def test_a_proxy_that_is_down_is_not_gone_around(call, monkeypatch):
    with bind(0) as unanswered:
        monkeypatch.setenv("HTTPS_PROXY", url_of(unanswered).replace("//", f"//ada:{PASSWORD}@"))
        assert "(HTTPS_PROXY) cannot be reached (Connection refused)" in (await call(GATEWAY, 502))[0]


@pytest.mark.parametrize(
    "form", ["socks5://ada:{}@127.0.0.1:1", "http://ada:{}@", "ada:{}", "http://ada:{}@[::1"]
)
async def test_a_proxy_that_cannot_be_used_is_named_without_its_value(call, monkeypatch, form):
    monkeypatch.setenv("HTTPS_PROXY", form.format(PASSWORD))
    message, retry = await call(GATEWAY, 500)
    assert "HTTPS_PROXY must" in message and retry == "false"


async def test_no_proxy_takes_a_host_past_the_proxy(call, authority, trusted, secure, monkeypatch):
    try:
        async with (
            upstream_with(tls=server_tls(authority), host="127.0.0.2") as near,
            company_proxy(secure) as gate,
        ):
            monkeypatch.setenv("HTTPS_PROXY", gate.address)
            await call(url := f"https://127.0.0.2:{near.port}")
            assert (len(secure.requests), len(near.requests)) == (2, 0)
            monkeypatch.setenv("NO_PROXY", "other.test, 127.0.0.0/24")
            await call(url)
            assert (len(secure.requests), len(near.requests)) == (2, 2)
    except OSError:
        pytest.skip("this system has one loopback address")


@pytest.mark.parametrize(
    ("no_proxy", "host", "is_direct"),
    [
        ("", "localhost", True),
        ("", "api.company.test", False),
        ("*", "api.company.test", True),
        ("a.test,*", "api.company.test", True),
        ("company.test", "api.company.test", True),
        ("a.test .Company.Test", "company.test", True),
        ("*.company.test", "api.company.test", True),
        ("company.test", "othercompany.test", False),
        ("company.test:443", "api.company.test", True),
        ("company.test:8443", "api.company.test", False),
        ("192.0.2.0/24", "192.0.2.7", True),
        ("192.0.2.0/24", "198.51.100.7", False),
        ("[2001:db8::1]:443", "2001:db8::1", True),
        ("2001:db8::/32", "2001:db8::1", True),
        (",., ,", "api.company.test", False),
    ],
)
def test_no_proxy_is_read_in_all_its_spellings(monkeypatch, no_proxy, host, is_direct):
    monkeypatch.setenv("HTTPS_PROXY", "127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (network_proxy("https", host, 443) is None) == is_direct


def test_only_the_networks_variables_are_picked_from_an_agents_settings():
    wanted = {"https_proxy": "127.0.0.1:1", "NODE_EXTRA_CA_CERTS": "ca.pem"}
    assert network_variables(wanted | {"ANTHROPIC_API_KEY": KEY, "PATH": "bin"}) == wanted
