// The driver names a texel by a format and a count, and the runtime by the bits of each channel.
#pragma once

#include "runtime/driver/driver.h"

cudaError_t format_to_channels(CUarray_format format, unsigned count, ChannelFormat *channels);
// These take the channels of an array or a texture that exists.
CUarray_format format_of_channels(const ChannelFormat *channels);
unsigned channel_count(const ChannelFormat *channels);
