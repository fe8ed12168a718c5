from support.plain_folder import index, site, wheels  # noqa: F401
