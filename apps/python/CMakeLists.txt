# The Python package. Its module knows no back end, and loads one as the launcher does. A build has the package in
# python/h5crunch, where its sources are links.
if(NOT SKBUILD AND NOT DEFINED Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/build/venv/bin/python3)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/build/venv/bin/python3)
endif()
find_package(Python 3.11 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  find_package(nanobind 3.1 CONFIG HINTS ${Python_SITELIB}/nanobind/cmake)
endif()
if(NOT nanobind_FOUND)
  message(WARNING "Without Python's headers and nanobind, there is no `h5crunch run`. scripts/setup installs them.")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/h5crunch)
nanobind_add_module(h5crunch_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN h5crunch
  core/buffers.cpp core/interrupt.cpp core/items.cpp core/module.cpp)
target_link_libraries(h5crunch_python PRIVATE crunch_backends)
set_target_properties(h5crunch_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD ON)
add_dependencies(h5crunch h5crunch_python)
install(TARGETS h5crunch_python DESTINATION ${CRUNCH_PYTHON_PACKAGE_FOLDER} COMPONENT program)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/h5crunch
  h5crunch/*.py h5crunch/*.pyi h5crunch/py.typed)
foreach(source IN LISTS sources)
  get_filename_component(folder ${source} DIRECTORY)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/h5crunch/${source} ${package}/${source} SYMBOLIC)
  install(FILES h5crunch/${source} DESTINATION ${CRUNCH_PYTHON_PACKAGE_FOLDER}/${folder} COMPONENT program)
endforeach()

# Python may be unable to write its byte code, and would then compile the package at each start. pip sees to its own.
if(NOT SKBUILD)
  list(TRANSFORM sources PREPEND h5crunch/)
  add_custom_command(OUTPUT compiled DEPENDS ${sources} VERBATIM
    COMMAND Python::Interpreter -m compileall -q ${package} COMMAND ${CMAKE_COMMAND} -E touch compiled)
  add_custom_target(h5crunch_byte_code DEPENDS compiled)
  add_dependencies(h5crunch h5crunch_byte_code)
  install(CODE "execute_process(COMMAND \"${Python_EXECUTABLE}\" -m compileall -q
    \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CRUNCH_PYTHON_PACKAGE_FOLDER}\")" COMPONENT program)
endif()
