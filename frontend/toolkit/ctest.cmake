# For -DCMAKE_PROJECT_INCLUDE. It has CTest fail a test whose command is a script that hides the
# status of a program with a finding, by the line that such a program prints as it ends.
if(DEFINED PROJECT_NAME)
  # CMake is configuring. CTest will read this file again, before the tests.
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_LIST_FILE}")
elseif(NOT COMMAND _add_test)
  function(add_test name)
    # One by one, since a list would lose empty arguments and split those with semicolons.
    math(EXPR last "${ARGC} - 1")
    set(arguments "")
    foreach(index RANGE ${last})
      string(APPEND arguments " \"\${ARGV${index}}\"")
    endforeach()
    cmake_language(EVAL CODE "_add_test(${arguments})")
    set_tests_properties("${name}" PROPERTIES
      FAIL_REGULAR_EXPRESSION "cusim: there is a finding in the test that CTest started")
  endfunction()
endif()
