"""PostgreSQL, and the programs in relay/ and drain/ that move data between it and Kafka."""

import glob
import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psycopg2

from harness import HOST, ROOT, free_ports


@contextmanager
def postgres(directory):
    programs = Path(sorted(glob.glob("/usr/lib/postgresql/*/bin"))[-1])
    (port,) = free_ports(1)
    directory.mkdir()
    user = []
    if os.geteuid() == 0:
        directory.parent.chmod(0o755)
        shutil.chown(directory, "postgres")
        user = ["runuser", "-u", "postgres", "--"]

    def run(program, *arguments):
        subprocess.run([*user, programs / program, "-D", directory / "data", *arguments], check=True, stdout=subprocess.DEVNULL, cwd=directory)

    run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--locale=C", "--no-sync")
    settings = f"-p {port} -c listen_addresses={HOST} -k {directory} -c wal_level=logical -c fsync=off -c timezone=UTC"
    run("pg_ctl", "-l", directory / "log", "-w", "-o", settings, "start")
    try:
        connection = psycopg2.connect(host=HOST, port=port, user="postgres")
        connection.autocommit = True
        yield port, connection.cursor()
    finally:
        run("pg_ctl", "-m", "immediate", "-w", "stop")


@cache
def program(name):
    """The command that runs one of the programs."""
    project = Path(__file__).resolve().parent / name.lower()
    subprocess.run([ROOT / "mvnw", "-B", "-q", "compile", "dependency:build-classpath", "-Dmdep.outputFile=target/classpath"], cwd=project, check=True)
    classpath = f"{project / 'target/classes'}:{(project / 'target/classpath').read_text()}"
    options = ["-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
    return ["java", *options, "-cp", classpath, f"io.riffle.bench.{name.lower()}.{name}"]


class Connector:
    """Debezium's engine. Its topics are FORM.NAME.public.TABLE."""

    def __init__(self, directory, port, riffle, name, settings):
        self.offsets = directory / f"{name}.offsets"
        settings = {
            "name": name,
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name": "pgoutput",
            "slot.name": name,
            "topic.prefix": name,
            "offset.storage.file.filename": self.offsets,
            # PostgreSQL keeps the changes, so that the connector can be set back.
            "lsn.flush.mode": "manual",
            **{"database.hostname": HOST, "database.port": port, "database.user": "postgres", "database.password": "", "database.dbname": "postgres"},
            **settings,
        }
        properties = directory / f"{name}.properties"
        properties.write_text("".join(f"{setting}={value}\n" for setting, value in settings.items()))
        self.command = [*program("Relay"), properties, riffle.kafka, riffle.url + "/registry"]
        self.process = subprocess.Popen(self.command)

    def restart(self, offsets):
        """As after a crash before any later offsets were stored."""
        self.kill()
        self.offsets.write_bytes(offsets)
        self.process = subprocess.Popen(self.command)

    def kill(self):
        self.process.kill()
        self.process.wait()
