"""Google's lakehouse walkthrough: spark-submit walkthrough.py [CATALOG]

It drops and makes again the tables base_table and newdata in the namespace spark_lakehouse.
Nothing here is particular to Lakerail, which comes from Spark's configuration alone.
"""

import sys

from pyspark.sql import SparkSession


def show(step, frame):
    print(f"{step}:", *sorted(row.id for row in frame.collect()))


def main(catalog="lake"):
    spark = (
        SparkSession.builder.appName("walkthrough")
        .config("spark.sql.defaultCatalog", catalog)
        .getOrCreate()
    )
    spark.sql("CREATE NAMESPACE IF NOT EXISTS spark_lakehouse")
    spark.sql("USE spark_lakehouse")

    for table, ids in [("base_table", range(5)), ("newdata", range(3, 7))]:
        spark.sql(f"DROP TABLE IF EXISTS {table} PURGE")
        spark.sql(f"CREATE TABLE {table} (id LONG) USING iceberg")
        spark.sql(f"INSERT INTO {table} VALUES " + ", ".join(f"({n})" for n in ids))
    show("insert", spark.table("base_table"))

    spark.sql(
        """MERGE INTO base_table USING newdata ON base_table.id = newdata.id
           WHEN MATCHED THEN UPDATE SET base_table.id = newdata.id
           WHEN NOT MATCHED THEN INSERT *"""
    )
    show("merge", spark.table("base_table"))

    spark.sql("UPDATE base_table SET id = id + 100 WHERE id % 2 = 0")
    show("update", spark.table("base_table"))

    spark.sql("DELETE FROM base_table WHERE id % 2 = 0")
    show("delete", spark.table("base_table"))

    snapshots = spark.sql(
        "SELECT snapshot_id FROM `spark_lakehouse`.`base_table`.snapshots ORDER BY committed_at"
    ).collect()
    reader = spark.read.format("iceberg").option("versionAsOf", snapshots[1].snapshot_id)
    show("second snapshot", reader.load("base_table"))


if __name__ == "__main__":
    main(*sys.argv[1:])
