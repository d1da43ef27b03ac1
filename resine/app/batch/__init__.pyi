from .cluster import run_on_cluster as run_on_cluster
from .pool import run_in_pool as run_in_pool
