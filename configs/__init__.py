"""The packaged configs, installed as `lightdal.configs`."""
