// What happens when the program calls _exit, _Exit or quick_exit.
#pragma once

void sudden_exit_install_handler(void);
