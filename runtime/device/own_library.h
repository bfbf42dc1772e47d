// libcusim.so itself, as the loader knows it.
#pragma once

// The path that it was loaded by, or null.
const char *own_library_path(void);
// The folder that it really lies in, with no links.
const char *own_library_folder(void);

// What it exports under this name, or null. Another library's symbol of that name does not hide it.
void *own_library_symbol(const char *name);
