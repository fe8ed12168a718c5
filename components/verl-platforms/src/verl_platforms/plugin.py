"""The `verl.plugins` entry point. verl imports it and calls nothing, so importing it does the work.

It imports no vendor's runtime and fixes no platform. Whatever fails to register is a warning.
"""

from verl_platforms.log import warning_on_failure

with warning_on_failure("register its platforms"):
    from verl_platforms.registration import register
    from verl_platforms.vendors import PLATFORMS

    for platform in PLATFORMS:
        register(platform)

with warning_on_failure("adapt verl's torch profiler"):
    from verl_platforms import profiler_adapter

    profiler_adapter.install()

with warning_on_failure("adapt verl to its platforms"):
    from verl_platforms import adapters

    adapters.install()
