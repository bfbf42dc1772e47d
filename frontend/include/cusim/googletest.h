// Fails the GoogleTest test that has a finding, and gives reports its name. One file of tests in
// a program must include this after <gtest/gtest.h>, which runners/gtest/gtest.h sees to. In a
// program that does not use cusim it does nothing.
#pragma once
#pragma GCC system_header

#ifndef __CUDA_ARCH__
// cusim.h describes them.
extern "C" {
__attribute__((weak, visibility("default"))) void cusimBeginTest(const char *, const char *);
__attribute__((weak, visibility("default"))) const char *cusimEndTest(void);
}

namespace cusim_googletest {

inline void fail_for_findings(const char *file, int line) {
  if (const char *errors = cusimEndTest()) ADD_FAILURE_AT(file, line) << errors;
}

class Listener : public ::testing::EmptyTestEventListener {
  void OnTestStart(const ::testing::TestInfo &test) override {
    std::string suite = test.test_suite_name();
    cusimBeginTest(nullptr, (suite + "." + test.name()).c_str());
  }

  void OnTestEnd(const ::testing::TestInfo &test) override {
    fail_for_findings(test.file(), test.line());
  }

  // Else a finding in TearDownTestSuite would fail the next suite's first test.
  void OnTestSuiteEnd(const ::testing::TestSuite &) override { fail_for_findings(nullptr, -1); }
};

// The last listener hears of a test's end first, and only then can it fail the test before the
// others print it. So it is added here, after any that main adds.
class Environment : public ::testing::Environment {
  bool is_listening = false;

  void SetUp() override {
    if (!is_listening) ::testing::UnitTest::GetInstance()->listeners().Append(new Listener);
    is_listening = true;
  }

  void TearDown() override { fail_for_findings(nullptr, -1); }
};

} // namespace cusim_googletest

namespace testing {
namespace internal {
inline bool CusimListen() {
  static const bool once =
      cusimBeginTest && AddGlobalTestEnvironment(new cusim_googletest::Environment);
  return (void)once, true;
}
} // namespace internal
} // namespace testing

// Only a file that defines a test adds the listener, since another may include GoogleTest's header
// for FRIEND_TEST and never be linked with its library. So the call is slipped into what registers
// a test: these four names occur in TEST and TEST_F, in TEST_P, and in the two kinds of typed test.
#define GetSetUpCaseOrSuite(first, ...)                                                            \
  GetSetUpCaseOrSuite((::testing::internal::CusimListen(), first), __VA_ARGS__)
#define AddTestPattern(first, ...)                                                                 \
  AddTestPattern((::testing::internal::CusimListen(), first), __VA_ARGS__)
#define TypeParameterizedTest CusimListen() && ::testing::internal::TypeParameterizedTest
#define TypeParameterizedTestSuite CusimListen() && ::testing::internal::TypeParameterizedTestSuite
#endif
