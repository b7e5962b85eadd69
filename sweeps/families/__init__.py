"""The families of scenes. Each module here is imported, and adds its own with `@family`."""
