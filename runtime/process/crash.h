// What happens when the host program dies by a signal.
#pragma once

void crash_install_handlers(void);
// False once the program has put in its own.
bool crash_handler_is_installed(void);
