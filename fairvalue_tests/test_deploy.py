"""docs/deploy.md, followed: its backup and restore, its services' commands, and its nginx, on loopback."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from string import Template

import polars as pl
import pytest

from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.orchestration.records import Ledger
from fairvalue_tests.browser import chromium, expect, new_context
from fairvalue_tests.commands import fairvalue
from fairvalue_tests.processes import fairvalue_process, free_port, is_listening, running, wait_for
from fairvalue_tests.reference import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.browser]
MANUAL = (ROOT / "docs" / "deploy.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"```\w+\n# /etc/(?:\S+/)?(\S+)\n(.*?)```", MANUAL, re.DOTALL))
HOST, PASSWORD = "fairvalue.test", "a password"
LOG_IN = {"username": "analyst", "password": PASSWORD}
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def replaced(text, replacements):
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


@pytest.fixture(scope="module")
def restored(built, tmp_path_factory):
    """The built home, backed up and restored to another path."""
    folder = tmp_path_factory.mktemp("server")
    (folder / "home").mkdir()
    commands = "\n".join(re.findall(r"^tar .*", MANUAL, re.MULTILINE))
    paths = {"/var/backups": folder, "/srv/fairvalue/home": built.folder, "/data/fairvalue": folder / "home"}
    subprocess.run(["sh", "-ec", replaced(commands, paths)], check=True)
    return Home.open(folder / "home")


def nginx_command(folder, ports):
    """Writes the manual's configuration, with a certificate and a password, and returns what starts it."""
    key, certificate, passwords = folder / "key", folder / "certificate", folder / "passwords"
    self_signed = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={HOST}"]
    subprocess.run(["openssl", *self_signed, "-keyout", key, "-out", certificate], check=True)
    hashed = subprocess.check_output(["openssl", "passwd", "-6", PASSWORD], text=True)
    passwords.write_text(f"analyst:{hashed}")
    here = {
        "listen 443": f"listen 127.0.0.1:{ports['nginx']}",
        "example.org": HOST,
        ":3000": f":{ports['ui']}",
        ":8000": f":{ports['studio']}",
        "/srv/fairvalue/home": folder / "home",
        "/etc/ssl/certs/fairvalue.pem": certificate,
        "/etc/ssl/private/fairvalue.key": key,
        "/etc/nginx/fairvalue.passwords": passwords,
    }
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in TEMPORARY)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"http {{ access_log off; {temporary}\n{replaced(FILES['fairvalue.conf'], here)}}}"
    )
    return ["-e", "stderr", "-c", folder / "nginx.conf"]


@pytest.fixture(scope="module")
def server(restored):
    """Yields a browser, and the public address."""
    if not (nginx := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    ports = {name: free_port() for name in ("ui", "studio", "nginx")}
    public_url = re.search("PUBLIC_URL=(.*)", FILES["fairvalue.env"])[1]
    public_url = replaced(public_url, {"example.org": f"{HOST}:{ports['nginx']}"})
    with ExitStack() as stack:
        for service in ("ui", "studio"):
            command = re.search("ExecStart=(.*)", FILES[f"fairvalue-{service}.service"])[1]
            command = re.sub(r"--port \d+", f"--port {ports[service]}", command)
            _, *arguments = shlex.split(Template(command).substitute(PUBLIC_URL=public_url))
            stack.enter_context(fairvalue_process(restored, *arguments))
        stack.enter_context(running(nginx, *nginx_command(restored.folder.parent, ports)))
        wait_for(lambda: all(map(is_listening, ports.values())))
        yield stack.enter_context(chromium(also_known_as=HOST)), f"{public_url}/"


@pytest.fixture
def page(server):
    """A colleague's, who has logged in. Its test fails if a request leaves the public address."""
    browser, address = server
    context = new_context(browser, base_url=address, ignore_https_errors=True, http_credentials=LOG_IN)
    requests = []
    context.on("request", lambda request: requests.append(request.url))
    yield context.new_page()
    context.close()
    strays = [url for url in requests if not url.removeprefix("blob:").startswith(address)]
    assert [url for url in strays if "/favicon-run-" not in url] == []  # which Dagster seeks at the root


@pytest.mark.parametrize("path", ["ui/assets/report", "studio/health", "tables/"])
def test_a_wrong_password_opens_nothing(server, path):
    browser, address = server
    stranger = new_context(browser, ignore_https_errors=True, http_credentials=LOG_IN | {"password": "wrong"})
    assert stranger.new_page().goto(address + path).status == 401


def test_the_report_opens_from_the_ui_and_gives_its_tables(page):
    page.goto("ui/assets/report")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="report.html-report.html").click()
    report = opened.value
    expect(report.get_by_role("heading", level=1)).to_contain_text("Against domestic players")
    with report.expect_download() as download:
        report.locator("a[download]:visible").first.click()
    assert download.value.path().read_text(encoding="utf-8-sig").count("\n") > 1


def test_a_runs_log_arrives_over_its_socket_with_links_that_work(page, restored):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page.goto(f"ui/runs/{Ledger(restored).latest('model_metrics').run_id}?logs=step:model_metrics")
    with page.expect_download() as download:
        page.get_by_role("link", name="model_metrics.csv").press("Enter")
    assert download.value.path().read_text(encoding="utf-8-sig").startswith("model,algorithm")
    assert any('"/fairvalue/ui/stored-files/' in frame for frame in frames)


def test_the_ui_is_read_only(page):
    page.goto("ui")
    page.get_by_role("link", name="Catalog").wait_for()
    page.goto("ui/assets/population")
    page.get_by_text("preview shows").wait_for()
    expect(page.get_by_role("button", name="Materialize").first).to_be_disabled()


def test_a_player_opens_in_the_studio(page, table):
    player = table("player_estimates").sort("market_value_eur").row(-1, named=True)
    page.goto("studio")
    page.get_by_label("Find a player").fill(str(player["player_id"]))
    page.locator("#matches a").first.click()
    expect(page.locator("#who")).to_contain_text(player["name"])


def test_a_table_for_sql_is_saved_from_the_list(page, table):
    page.goto("tables/")
    page.get_by_role("link", name="group_gaps/", exact=True).click()
    page.get_by_role("link", name="snapshot=").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="data.parquet").click()
    assert pl.read_parquet(download.value.path()).equals(table("group_gaps"))


def test_a_restored_home_has_nothing_to_rebuild(restored, small_release):
    assert "nothing to compute" in fairvalue(restored, "run", "--source", small_release).stderr


def test_systemd_accepts_the_units(tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    units = [tmp_path / name for name in FILES if name.endswith((".service", ".timer"))]
    for unit in units:
        unit.write_text(FILES[unit.name].replace("/opt/fairvalue/bin/fairvalue", sys.executable))
    verdict = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (len(units), verdict.returncode) == (4, 0), verdict.stderr
    assert "fairvalue" not in verdict.stderr
