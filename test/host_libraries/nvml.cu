// NVML agrees with CUDA about each device.
// RUN: %cusim-run --devices 2 %s -lnvidia-ml
#include "expect.cuh"

#include <nvml.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) EXPECT_EQ(call, NVML_SUCCESS)

void test_identity(int index, nvmlDevice_t device) {
  cudaDeviceProp properties;
  CUDA_OK(cudaGetDeviceProperties(&properties, index));
  char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
  nvmlDevice_t found;
  OK(nvmlDeviceGetName(device, text, sizeof text));
  EXPECT(!strcmp(text, properties.name));
  EXPECT_EQ(nvmlDeviceGetName(device, text, strlen(properties.name)), NVML_ERROR_INSUFFICIENT_SIZE);

  std::string uuid = "GPU-";
  for (unsigned char byte : properties.uuid.bytes) snprintf(text, 3, "%02x", byte), uuid += text;
  for (int dash : {12, 17, 22, 27}) uuid.insert(dash, "-");
  OK(nvmlDeviceGetUUID(device, text, sizeof text));
  EXPECT(uuid == text);
  OK(nvmlDeviceGetHandleByUUID(text, &found));
  EXPECT_EQ(found, device);

  nvmlPciInfo_t pci;
  OK(nvmlDeviceGetPciInfo(device, &pci));
  EXPECT_EQ(pci.bus, properties.pciBusID);
  CUDA_OK(cudaDeviceGetPCIBusId(text, sizeof text, index));
  for (const char *bus_id : {text, pci.busId, pci.busIdLegacy}) {
    OK(nvmlDeviceGetHandleByPciBusId(bus_id, &found));
    EXPECT_EQ(found, device);
  }

  int major, minor, kilohertz;
  unsigned number;
  OK(nvmlDeviceGetCudaComputeCapability(device, &major, &minor));
  EXPECT(major == properties.major && minor == properties.minor);
  OK(nvmlDeviceGetArchitecture(device, &number));
  EXPECT_EQ(number, NVML_DEVICE_ARCH_AMPERE);
  OK(nvmlDeviceGetIndex(device, &number));
  EXPECT_EQ(number, index);
  CUDA_OK(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, index));
  OK(nvmlDeviceGetMaxClockInfo(device, NVML_CLOCK_SM, &number));
  EXPECT_EQ(number * 1000, kilohertz);
  EXPECT_EQ(nvmlDeviceGetPowerUsage(device, &number), NVML_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(nvmlDeviceGetFanSpeed(device, &number), NVML_ERROR_NOT_SUPPORTED);
}

void test_memory(int index, nvmlDevice_t device) {
  void *block;
  size_t available, total, size = (index + 1) << 20;
  CUDA_OK(cudaSetDevice(index));
  CUDA_OK(cudaMalloc(&block, size));
  CUDA_OK(cudaMemGetInfo(&available, &total));
  nvmlMemory_t memory;
  nvmlMemory_v2_t versioned = {};
  OK(nvmlDeviceGetMemoryInfo(device, &memory));
  EXPECT(memory.total == total && memory.free == available && memory.used >= size);
  EXPECT_EQ(nvmlDeviceGetMemoryInfo_v2(device, &versioned), NVML_ERROR_ARGUMENT_VERSION_MISMATCH);
  versioned.version = nvmlMemory_v2;
  OK(nvmlDeviceGetMemoryInfo_v2(device, &versioned));
  EXPECT(versioned.total == total && versioned.free == available && versioned.used == memory.used);
  CUDA_OK(cudaFree(block));
}

int main() {
  unsigned count;
  int status, version, cuda_version;
  nvmlDevice_t device;
  EXPECT_EQ(nvmlDeviceGetCount(&count), NVML_ERROR_UNINITIALIZED);
  OK(nvmlInit());
  OK(nvmlDeviceGetCount(&count));
  EXPECT_EQ(count, 2);

  // Asking NVML does not keep a child from using CUDA.
  if (!fork()) _exit(cudaFree(nullptr));
  wait(&status);
  EXPECT_EQ(status, 0);

  for (int index = 0; index < 2; index++) {
    OK(nvmlDeviceGetHandleByIndex(index, &device));
    test_identity(index, device);
    test_memory(index, device);
  }
  OK(nvmlSystemGetCudaDriverVersion(&version));
  CUDA_OK(cudaDriverGetVersion(&cuda_version));
  EXPECT_EQ(version, cuda_version);
  EXPECT_EQ(nvmlDeviceGetHandleByIndex(2, &device), NVML_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(nvmlDeviceGetHandleByPciBusId("0001:01:00.0", &device), NVML_ERROR_NOT_FOUND);
  EXPECT_EQ(nvmlDeviceGetIndex(nullptr, &count), NVML_ERROR_INVALID_ARGUMENT);
  EXPECT(!strcmp(nvmlErrorString(NVML_ERROR_NOT_SUPPORTED), "Not Supported"));
  OK(nvmlShutdown());
  EXPECT_EQ(nvmlShutdown(), NVML_ERROR_UNINITIALIZED);
  return finish();
}
