// The command-line options of kernel mode.
#include "frontend/kernel/kernel_mode.h"

#include "interp/base/containers.h"
#include "interp/base/numbers.h"
#include "interp/base/option_table.h"

typedef enum KernelOption {
  KERNEL,
  GRID,
  BLOCK,
  CLUSTER,
  SHARED,
  COOPERATIVE,
  ARGUMENT,
  PRINT,
  SAVE
} KernelOption;

static const OptionSyntax OPTIONS[] = {
    [KERNEL] = {"--kernel", REQUIRED_VALUE, "a kernel's name"},
    [GRID] = {"--grid", REQUIRED_VALUE, "X[,Y,Z], each at least 1"},
    [BLOCK] = {"--block", REQUIRED_VALUE, "X[,Y,Z], each at least 1"},
    [CLUSTER] = {"--cluster", REQUIRED_VALUE, "X[,Y,Z], each at least 1"},
    [SHARED] = {"--shared", REQUIRED_VALUE, "a number of bytes"},
    [COOPERATIVE] = {"--cooperative", NO_VALUE, "no value"},
    [ARGUMENT] = {"--arg", REQUIRED_VALUE, "a number, a buffer such as f32[256], or a .npy file"},
    [PRINT] = {"--print", REQUIRED_VALUE, "an argument's number"},
    [SAVE] = {"--save", REQUIRED_VALUE, "I=FILE.npy"},
};

static bool apply(void *target, size_t row, const char *value) {
  KernelOptions *options = target;
  options->given = true;
  switch ((KernelOption)row) {
  case KERNEL: options->kernel = value; break;
  case GRID: return parse_dim3(value, 1, &options->grid);
  case BLOCK: return parse_dim3(value, 1, &options->block);
  case CLUSTER: return parse_dim3(value, 1, &options->cluster);
  case SHARED: return parse_unsigned(value, 0, UINT32_MAX, &options->shared_bytes);
  case COOPERATIVE: options->cooperative = true; break;
  case ARGUMENT: arrput(options->arguments, value); break;
  case PRINT: arrput(options->prints, value); break;
  case SAVE: arrput(options->saves, value); break;
  }
  return true;
}

int kernel_options_parse_one(KernelOptions *options, int count, char *const *words, char **error) {
  OptionTable table = {OPTIONS, COUNT_OF(OPTIONS), apply};
  return option_table_parse(table, options, count, words, error);
}
