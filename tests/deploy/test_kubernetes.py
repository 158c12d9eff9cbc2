"""The manifests, applied to a real API server on loopback. It has no node, so no pod runs."""

import json
import subprocess
from contextlib import ExitStack

import pytest

from lesionseg.listener.settings import ListenerSettings
from lesionseg.runtime.settings import read_settings
from tests.service.support import eventually
from tests.support import ROOT, free_port, program

TOKEN = "token-of-the-test"
NAMES = ("lesionseg", "lesionseg-listener")


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("cluster"), free_port()
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (folder / "tokens").write_text(f"{TOKEN},test,1,system:masters\n")
    subprocess.run([program("openssl"), "genrsa", "-out", folder / "key", "2048"], check=True, capture_output=True)
    commands = (
        f"etcd --listen-client-urls {store} --advertise-client-urls {store} --listen-peer-urls {peer} "
        f"--initial-advertise-peer-urls {peer} --initial-cluster default={peer}",
        f"kube-apiserver --etcd-servers {store} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 "
        f"--secure-port {port} --endpoint-reconciler-type none --cert-dir . --token-auth-file tokens "
        "--service-account-key-file key --service-account-signing-key-file key --service-account-issuer test "
        "--service-cluster-ip-range 10.96.0.0/24 --disable-admission-plugins ServiceAccount",
    )
    options = f"--server https://127.0.0.1:{port} --certificate-authority apiserver.crt --token {TOKEN} -n lesionseg"
    client = [program("kubectl"), *options.split()]

    def run(*words, given=None):
        text = json.dumps(given) if given else ""
        environment = {"HOME": str(folder)}  # never the user's own cluster
        return subprocess.run(
            [*client, *words], cwd=folder, env=environment, input=text, capture_output=True, text=True
        )

    with ExitStack() as stack, (folder / "log").open("w") as log:
        for name, *words in map(str.split, commands):
            process = stack.enter_context(subprocess.Popen([program(name), *words], cwd=folder, stdout=log, stderr=log))
            stack.callback(process.kill)

        def ready():
            assert process.poll() is None, (folder / "log").read_text()
            return run("get", "--raw", "/readyz").returncode == 0

        eventually(ready, 300)
        applied = run("apply", "--validate=strict", "--warnings-as-errors", "-k", ROOT / "deploy/kubernetes")
        assert applied.returncode == 0, applied.stderr
        yield run


def stored(kubectl, kind, name):
    return json.loads(kubectl("get", kind, name, "-o", "json").stdout)["spec"]


@pytest.mark.parametrize("name", NAMES)
def test_the_pods_pass_the_restricted_level_which_is_enforced(kubectl, name):
    spec = stored(kubectl, "deployment", name)["template"]["spec"]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
    assert kubectl("create", "--dry-run=server", "-f", "-", given=pod).returncode == 0
    del spec["securityContext"]
    assert 'PodSecurity "restricted' in kubectl("create", "--dry-run=server", "-f", "-", given=pod).stderr


@pytest.mark.parametrize("name", NAMES)
def test_each_is_probed_limited_scaled_and_budgeted(kubectl, name):
    template = stored(kubectl, "deployment", name)["template"]
    (container,) = template["spec"]["containers"]
    assert template["spec"]["enableServiceLinks"] is False
    assert {"startupProbe", "readinessProbe", "livenessProbe"} <= container.keys()
    assert container["resources"]["limits"].keys() == container["resources"]["requests"].keys() == {"cpu", "memory"}
    assert stored(kubectl, "hpa", name)["scaleTargetRef"]["name"] == name
    labels = template["metadata"]["labels"]
    assert stored(kubectl, "pdb", name)["selector"]["matchLabels"] == labels
    assert stored(kubectl, "service", name)["selector"] == labels
    keys = {"name": "LESIONSEG_API_KEYS_FILE", "value": f"{container['volumeMounts'][0]['mountPath']}/api_keys"}
    assert keys in container["env"] and template["spec"]["volumes"][0]["secret"]["secretName"] == "lesionseg-keys"


def test_only_the_listener_may_connect_and_only_to_the_archive(kubectl):
    everyone, listener = (stored(kubectl, "networkpolicy", name) for name in NAMES)
    assert everyone["podSelector"] == {} and "Egress" in everyone["policyTypes"] and "egress" not in everyone
    archive = [{"ipBlock": {"cidr": "192.0.2.10/32"}}]
    assert listener["egress"] == [{"to": archive, "ports": [{"port": 4242, "protocol": "TCP"}]}]
    assert listener["ingress"] == [{"from": archive, "ports": [{"port": 11112, "protocol": "TCP"}]}]


def test_the_listeners_settings_are_valid_and_open_the_port_that_is_probed(kubectl, monkeypatch):
    (container,) = stored(kubectl, "deployment", "lesionseg-listener")["template"]["spec"]["containers"]
    site = json.loads(kubectl("get", "configmap", container["envFrom"][0]["configMapRef"]["name"], "-o", "json").stdout)
    for name, value in (site["data"] | {each["name"]: each["value"] for each in container["env"]}).items():
        monkeypatch.setenv(name, value)
    settings = read_settings(ListenerSettings, host="0.0.0.0")
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert ports == {"dicom": settings.port, "http": settings.metrics_port}
