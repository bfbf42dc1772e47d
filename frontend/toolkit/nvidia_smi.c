// nvidia-smi, as far as build and test scripts use it: to ask which GPUs there are.
#include "interp/base/containers.h"
#include "interp/base/numbers.h"
#include "interp/base/option_table.h"
#include "interp/base/status.h"
#include "interp/base/words.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <string.h>

// nvml.h is not among the headers that cusim is built with.
int nvmlInit(void);
int nvmlSystemGetDriverVersion(char *version, unsigned length);

typedef struct Request {
  bool list;
  Words fields, format, devices;
} Request;

typedef enum Option { LIST, SHORT_LIST, QUERY, FORMAT, ID, SHORT_ID } Option;

static const OptionSyntax syntax[] = {
    [LIST] = {"--list-gpus", NO_VALUE, "no value"},
    [SHORT_LIST] = {"-L", NO_VALUE, "no value"},
    [QUERY] = {"--query-gpu", REQUIRED_VALUE, "a list of fields"},
    [FORMAT] = {"--format", REQUIRED_VALUE, "csv, and noheader or nounits"},
    [ID] = {"--id", REQUIRED_VALUE, "a list of indices"},
    [SHORT_ID] = {"-i", REQUIRED_VALUE, "a list of indices"},
};

static bool apply(void *target, size_t row, const char *value) {
  Request *request = target;
  Words list = split_at(value ?: "", ", ");
  switch ((Option)row) {
  case LIST:
  case SHORT_LIST: return request->list = true;
  case QUERY: request->fields = list; break;
  case FORMAT: request->format = list; return words_contain(list, "csv");
  case ID:
  case SHORT_ID: request->devices = list; break;
  }
  return list.count;
}

static const char *driver_version(void) {
  char version[80] = "";
  nvmlInit();
  nvmlSystemGetDriverVersion(version, sizeof version);
  return text("%s", version);
}

static const char *uuid_text(cudaUUID_t uuid) {
  const char *result = "GPU";
  for (size_t i = 0; i < sizeof uuid.bytes; i++) {
    bool begins_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    result = text("%s%s%02x", result, begins_group ? "-" : "", (unsigned char)uuid.bytes[i]);
  }
  return result;
}

typedef struct Field {
  const char *name, *value, *unit;
} Field;

// The value is null if there is no such field.
static Field find_field(const char *name, unsigned index) {
  struct cudaDeviceProp device;
  int count;
  cudaGetDeviceCount(&count);
  cudaGetDeviceProperties(&device, (int)index);
  const char *memory = text("%zu", device.totalGlobalMem >> 20);
  // Each process has simulated GPUs of its own, so these are idle.
  const Field fields[] = {
      {"index", text("%u", index), nullptr},
      {"count", text("%d", count), nullptr},
      {"name", text("%s", device.name), nullptr},
      {"uuid", uuid_text(device.uuid), nullptr},
      {"pci.bus_id",
       text("%08X:%02X:%02X.0", device.pciDomainID, device.pciBusID, device.pciDeviceID), nullptr},
      {"compute_cap", text("%d.%d", device.major, device.minor), nullptr},
      {"driver_version", driver_version(), nullptr},
      {"memory.total", memory, "MiB"},
      {"memory.free", memory, "MiB"},
      {"memory.used", "0", "MiB"},
      {"utilization.gpu", "0", "%"},
      {"utilization.memory", "0", "%"},
  };
  if (!strcmp(name, "gpu_bus_id")) name = "pci.bus_id";
  if (starts_with(name, "gpu_")) name += strlen("gpu_");
  for (size_t i = 0; i < COUNT_OF(fields); i++)
    if (!strcmp(fields[i].name, name)) return fields[i];
  return (Field){};
}

static void print_row(const Request *request, unsigned index, bool is_header) {
  const char *separator = "";
  FOR_EACH_WORD (name, request->fields) {
    Field field = find_field(name, index);
    printf("%s%s", separator, is_header ? field.name : field.value);
    if (field.unit && is_header) printf(" [%s]", field.unit);
    if (field.unit && !is_header && !words_contain(request->format, "nounits"))
      printf(" %s", field.unit);
    separator = ", ";
  }
  putchar('\n');
}

static bool answer(Request *request) {
  int count = 0, version;
  if (cudaGetDeviceCount(&count)) return fail("no devices were found");
  FOR_EACH_WORD (name, request->fields)
    if (!find_field(name, 0).value) return fail("cusim has no field '%s' [unsupported]", name);
  if (!request->devices.count)
    for (int i = 0; i < count; i++) words_add(&request->devices, text("%d", i));

  cudaDriverGetVersion(&version);
  if (!request->fields.count && !request->list)
    printf("NVIDIA-SMI %1$s    Driver Version: %1$s    CUDA Version: %2$d.%3$d\n", driver_version(),
           version / 1000, version % 1000 / 10);
  if (request->fields.count && !words_contain(request->format, "noheader"))
    print_row(request, 0, true);
  FOR_EACH_WORD (device, request->devices) {
    unsigned index;
    if (!parse_unsigned(device, 0, count - 1, &index)) return fail("there is no GPU %s", device);
    if (request->fields.count)
      print_row(request, index, false);
    else
      printf("GPU %u: %s (UUID: %s)\n", index, find_field("name", index).value,
             find_field("uuid", index).value);
  }
  return true;
}

static bool parse_request(Request *request, int count, char **words) {
  OptionTable table = {syntax, COUNT_OF(syntax), apply};
  for (int next = 1, taken; next < count; next += taken) {
    char *error = nullptr;
    taken = option_table_parse(table, request, count - next, words + next, &error);
    if (taken < 0) return fail("%s", (char *)keep(error));
    if (!taken)
      return fail("cusim's nvidia-smi takes -L, -i, --query-gpu and --format, but not '%s' "
                  "[unsupported]",
                  words[next]);
  }
  return true;
}

int main(int count, char **words) {
  Request request = {};
  return parse_request(&request, count, words) && answer(&request) ? 0 : STATUS_CANNOT_RUN;
}
