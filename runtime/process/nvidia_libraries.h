// Keeps NVIDIA's own libraries from answering the program's calls.
#pragma once

// Loads cusim's libcuda.so.1, so that whoever opens the driver by that name gets it.
void driver_stand_in_load(void);

// Ends the process if one of NVIDIA's libraries comes before cusim in the loader's search.
void nvidia_libraries_refuse(void);
