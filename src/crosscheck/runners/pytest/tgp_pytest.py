from tgp_hooks import after_import


def join(config):
    config.default_plugins += ("reporter_for_tgp",)


after_import("_pytest.config", join)
