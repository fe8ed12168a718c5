from support.browser import browser, visit  # noqa: F401
from support.installing import here, shell, two_stacks  # noqa: F401
from support.plain_folder import index, site, wheels  # noqa: F401
