#!/usr/bin/env bash
# Times a sorted rewrite of the same Parquet files by Riffle, Spark and DuckDB.
#
#   bench/lake/benchmark.sh DIR [FILES] [STEP...]
#
# FILES is how many files of 100,000 rows to generate (54). The steps are generate, riffle, merge, sink, spark and
# duckdb (all of them). ROUNDS says how often each is timed in one process (3), and PYTHON
# names a Python that has duckdb.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
directory=$(mkdir -p "${1:?give a directory for the data}" && cd "$1" && pwd)
files=${2:-54}
steps=${*:3}
rounds=${ROUNDS:-3}
cd "$root"

riffle() {
  java -Xmx256m -Dslf4j.internal.verbosity=ERROR -cp "bench/target/classes:$(cat bench/target/classpath)" \
    "io.riffle.bench.lake.$1" "${@:2}"
}

spark() {
  ./mvnw -q -f bench/spark/pom.xml compile dependency:build-classpath -Dmdep.outputFile=target/classpath
  local opens=()
  for package in java.lang.invoke java.nio java.util sun.nio.ch sun.util.calendar; do
    opens+=("--add-opens=java.base/$package=ALL-UNNAMED")
  done
  SPARK_LOCAL_IP=127.0.0.1 java -Xmx8g "${opens[@]}" \
    -cp "bench/spark/target/classes:$(cat bench/spark/target/classpath)" io.riffle.bench.spark.SparkRewrite "$@"
}

./mvnw -q -Dquick -Pbench -pl bench -am compile
for step in ${steps:-generate riffle merge sink spark duckdb}; do
  case $step in
    generate) riffle LakeBenchmark generate "$directory" "$files" ;;
    riffle) riffle LakeBenchmark sort "$directory" "$rounds" ;;
    merge) riffle LakeBenchmark merge "$directory" ;;
    sink) riffle CommitBenchmark "$directory" ;;
    spark) spark "$directory" "$rounds" ;;
    duckdb) "${PYTHON:-python3}" bench/lake/duckdb_sort.py "$directory" "$rounds" ;;
    *) echo "there is no step $step" >&2; exit 2 ;;
  esac
done
