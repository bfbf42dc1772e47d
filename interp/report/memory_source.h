// Sources that a program has compiled from memory, through NVRTC. There is no file to quote from,
// and two of them may have one name. So the module holds their text, and its debug information puts
// each in a folder of its own that does not exist: "/<program 5f3a...>/saxpy.cu".
#pragma once

#include "interp/report/source.h"

#define PROGRAM_FOLDER "/<program "
#define HEADER_FOLDER "/<header "
#define FOLDER_END ">/"

// The named metadata with the texts: !{!"the path as above", !"the text"} for each.
#define MEMORY_SOURCES_MARK "cusim.sources"

// Both strings must be interned.
void memory_source_add(const char *path, const char *contents);

// If the file has such a path, the folder becomes the directory, and the file is the name alone.
SourceLocation memory_source_split(SourceLocation location);

// These take a location that has been split.
bool source_is_in_memory(SourceLocation location);
const char *memory_source_text(SourceLocation location); // or null
