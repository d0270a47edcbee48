"""From Parquet to Parquet on Ray Data: python tag_on_ray.py TAGGER IN OUT.

Each row keeps its columns and gains `entities`. On a cluster, all three paths must be readable
from every node.
"""

import sys

import ray

from lightdal import BatchTagger

tagger, source, target = sys.argv[1:]
ray.data.read_parquet(source).map_batches(
    BatchTagger,
    fn_constructor_kwargs={"tagger": tagger, "column": "text", "min_confidence": 0.5},
    batch_format="pyarrow",
    batch_size=512,
    compute=ray.data.ActorPoolStrategy(min_size=1),  # It grows to the cores that there are.
    num_cpus=1,
).write_parquet(target)
