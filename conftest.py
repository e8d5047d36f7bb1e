from importlib.util import find_spec

# The search for doctests imports every module, and these need PyTorch.
collect_ignore_glob = [] if find_spec("torch") else ["owbench/nn/*loss.py"]
