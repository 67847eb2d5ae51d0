"""Describes one workload of a benchmark."""

visibility("//tools/...")

# The suite's keys, each with the types that it takes. A test keeps the names in step.
_KEYS = {
    "better": ["dict"],
    "command": ["list", "string"],
    "cwd": ["string"],
    "env": ["dict"],
    "exit_codes": ["list"],
    "figures": ["list"],
    "fixtures": ["list"],
    "floors": ["dict"],
    "harness": ["string"],
    "ignore": ["list"],
    "metrics": ["list"],
    "parameter": ["dict"],
    "phases": ["dict"],
    "pristine": ["list"],
    "same_work": ["string"],
    "service": ["dict"],
    "setup": ["list", "string"],
    "slicing": ["bool"],
    "stdin": ["string"],
    "teardown": ["list", "string"],
    "threshold": ["int", "float", "string"],
    "until": ["string"],
    "version": ["int"],
    "workers": ["int"],
}

# A shell would take these for commands, and go on with nothing in their place.
_NOT_EXPANDED = ["rootpaths", "locations", "execpath", "execpaths", "rlocationpath", "rlocationpaths"]

def pairbench_workload(name, args = None, **keys):
    """Describes a workload, for the `workloads` of `pairbench_benchmark`. It makes no target.

    Args:
      name: Unique within the benchmark.
      args: The binary's arguments, with the suite's placeholders and `$(rootpath LABEL)`.
      **keys: Other keys of a suite's workload. `fixtures` are labels of `pairbench_fixture`, and
        `command` takes the place of `args`.

    Returns:
      A value for `workloads`.
    """
    where = "pairbench_workload({})".format(repr(name))
    for key, value in keys.items():
        if key not in _KEYS:
            fail("{}: no such attribute '{}'. There are: args, {}.".format(where, key, ", ".join(_KEYS)))
        if type(value) not in _KEYS[key]:
            fail("{}: attribute '{}' must be of type {}, not {}.".format(where, key, " or ".join(_KEYS[key]), type(value)))
    if args != None and "command" in keys:
        fail("{}: attribute 'command' takes the place of 'args'.".format(where))
    if args != None and (type(args) != "list" or [arg for arg in args if type(arg) != "string"]):
        fail("{}: attribute 'args' must be a list of strings.".format(where))
    for key, value in (keys | {"args": args}).items():
        for function in _NOT_EXPANDED:
            if "$({} ".format(function) in str(value):
                fail("{}: attribute '{}' has $({} ...). Write $(rootpath LABEL) for each file.".format(where, key, function))
    return struct(pairbench_workload = {"name": name, "command": ["{binary}"] + (args or [])} | keys)
