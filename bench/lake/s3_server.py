"""A real S3 server on loopback: SeaweedFS, with one bucket and credentials made for the run."""

import json
import os
import secrets
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

from pyarrow.fs import S3FileSystem

HOST = "127.0.0.1"
REGION = "us-east-1"


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def s3_server(directory):
    """Yields the catalog properties for a warehouse in it, as both Iceberg and pyiceberg name them."""
    # Every client is told its endpoint, region and keys; this keeps the AWS libraries from looking for them as well.
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_REGION=REGION)
    access_key, secret_key = secrets.token_hex(8), secrets.token_hex(16)
    identity = {
        "name": "check",
        "credentials": [{"accessKey": access_key, "secretKey": secret_key}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    data = directory / "seaweedfs"
    data.mkdir()
    (data / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names))))
    command = ["weed", "server", f"-dir={data}", f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=32"]
    command += ["-s3", f"-s3.config={data / 's3.json'}", "-s3.port.iceberg=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"http://{HOST}:{ports['s3.port']}"

    with (data / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=data, stdout=log, stderr=log)
    try:
        client = S3FileSystem(
            access_key=access_key,
            secret_key=secret_key,
            region=REGION,
            endpoint_override=endpoint,
            allow_bucket_creation=True,
        )
        deadline = time.monotonic() + 90
        while True:
            try:
                client.create_dir("lake")
                break
            except OSError:
                assert server.poll() is None and time.monotonic() < deadline, (data / "log").read_text()
                time.sleep(0.5)
        yield {
            "warehouse": "s3://lake/warehouse",
            "s3.endpoint": endpoint,
            "s3.path-style-access": "true",
            "s3.access-key-id": access_key,
            "s3.secret-access-key": secret_key,
            "client.region": REGION,
        }
    finally:
        server.kill()
        server.wait()
