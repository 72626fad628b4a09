exports_files(["install-env"])
