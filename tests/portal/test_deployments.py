"""The arrangements of docs/deployment.md, with real processes."""

import os
import shutil
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from adcdss.services.admin.audit import AuditQuery, search_audit
from adcdss.services.admin.installation import found_store
from adcdss.services.core.audit_chain import first_break
from adcdss.services.governance.training import start_training
from adcdss.services.jobs import progress as jobs
from tests.accounts import PASSWORD, add_account
from tests.clinic import Clinic
from tests.databases import new_database
from tests.portal.tabs import tab_on, visitor
from tests.running import ADCDSS, running

PROXY = {"Host": "clinic.invalid", "Origin": "https://clinic.invalid", "X-Forwarded-For": "192.0.2.7"}
SELF_SIGNED = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"


def assert_secure(reply):
    assert reply.headers["set-cookie"].startswith("__Host-adcdss=")
    assert "; Secure" in reply.headers["set-cookie"] and "strict-transport-security" in reply.headers


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_over_tls_the_link_creates_an_admin_once_with_a_secure_cookie(tmp_path):
    certificate, key = str(tmp_path / "certificate.pem"), str(tmp_path / "key.pem")
    subprocess.run([*SELF_SIGNED.split(), "-out", certificate, "-keyout", key], check=True)
    with running(tmp_path / "data", "--tls-cert", certificate, "--tls-key", key) as server:
        address, token = server.printed(r"https\S+token=\S+").split("/setup?token=")
        form = {"token": token, "username": "ada", "name": "Test", "password": PASSWORD, "again": PASSWORD}
        trusted = ssl.create_default_context(cafile=certificate)
        with visitor(server, base_url=address, verify=trusted, headers={"Origin": address}) as http:
            assert token in http.get("/setup", params={"token": token}).text
            assert_secure(http.post("/setup", data=form))
            assert http.get("/session").status_code == 200
            assert http.post("/setup", data=form | {"username": "other"}).status_code == 403


def test_two_portals_and_a_worker_share_one_postgresql_database(tmp_path):
    folder = tmp_path / "data"
    with new_database("postgresql", folder) as url, ExitStack() as stack:

        def start(options):
            return stack.enter_context(running(folder, "--no-worker", *options, url=url))

        with ThreadPoolExecutor() as at_once:
            local, proxied = at_once.map(start, [[], ["--proxy-url", PROXY["Origin"]]])
        clinic = Clinic(stack.enter_context(found_store(folder, url)))
        add_account(clinic.store, roles=["admin"])
        with visitor(proxied) as http:
            assert http.get("/login").status_code == 400
            assert "; Secure" in http.get("/_stcore/health", headers=PROXY).headers["set-cookie"]
            reply = http.post("/login", data={"username": "ada", "password": PASSWORD}, headers=PROXY)
        assert_secure(reply)
        assert search_audit(clinic.admin, AuditQuery(username="ada"))[0].detail == "from 192.0.2.7"

        start_training(clinic.admin, clinic.cohort(), ["severity"])
        with tab_on(local, reply.cookies["__Host-adcdss"]) as tab:
            assert "Test Lovelace" in tab.open("users")
        assert jobs.list_jobs(clinic.admin)[0].status == "queued"
        with subprocess.Popen([ADCDSS, "worker"], env=os.environ | {"ADCDSS_DATABASE_URL": url}) as worker:
            deadline = time.monotonic() + 240
            while jobs.list_jobs(clinic.admin)[0].status in ("queued", "running"):
                if worker.poll() is not None or time.monotonic() > deadline:
                    break
                time.sleep(0.3)
            worker.terminate()
        assert (jobs.list_jobs(clinic.admin)[0].status, worker.returncode) == ("done", 0)
        assert first_break(clinic.store) is None
    assert not folder.exists()
