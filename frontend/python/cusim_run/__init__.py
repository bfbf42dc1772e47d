"""The glue between cusim and the Python packages that launch kernels. See docs/python.md."""
