"""A real Ray cluster that is running before the job starts, and so has none of the job's settings."""

import contextlib
import os
from unittest import mock

import ray
from ray.cluster_utils import Cluster


def tpu_host(slice_name, chips):
    """What Google's Kubernetes sets. Without these, Ray would ask the metadata service."""
    variables = {"TPU_NAME": slice_name, "TPU_ACCELERATOR_TYPE": "v6e-4", "TPU_TOPOLOGY": "2x2"}
    return {"resources": {"TPU": chips}, "variables": variables | {"TPU_WORKER_ID": "0"}}


@contextlib.contextmanager
def running(nodes, job_variables):
    """Each node has options of `ray start`, and `variables` for its environment."""
    cluster = Cluster()
    try:
        for node in nodes:
            node = tpu_host(**node["tpu"]) if "tpu" in node else dict(node)
            with mock.patch.dict(os.environ, node.pop("variables", {})):
                cluster.add_node(num_cpus=24, object_store_memory=200 << 20, include_dashboard=False, **node)
        os.environ.update(job_variables, RAY_ADDRESS=cluster.address)
        yield
    finally:
        ray.shutdown()
        cluster.shutdown()
