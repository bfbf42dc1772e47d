// Whole files and their paths.
#pragma once

#include "interp/base/text.h"

// On failure the data is null and errno says why.
Bytes read_file(const char *path);
Bytes load_file(const char *path); // the same, for the caller to free

// Past any byte-order mark. Null if it is none of the encodings that extend ASCII.
const char *plain_text(Bytes contents);
#define NO_PLAIN_TEXT "is UTF-16, UTF-32 or no text at all; save it as UTF-8"

// These return false after printing why. The file is replaced, never written through.
bool write_file(const char *path, Bytes contents);
bool write_text_file(const char *path, const char *contents);

bool file_exists(const char *path);
bool make_directories(const char *path);
void remove_tree(const char *path);

const char *directory_of(const char *path);
const char *without_extension(const char *path);
const char *resolved_path(const char *path); // absolute and free of links; null if it is absent
const char *working_directory(void);
const char *temporary_folder(void);
