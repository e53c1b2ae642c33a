cmake_minimum_required(VERSION 3.20)
project(rohil NONE)

find_package(ament_cmake REQUIRED)

# The wheel owns all Python. This package only points ROS at the environment that holds it.
get_filename_component(repository "${CMAKE_CURRENT_SOURCE_DIR}" REALPATH)
get_filename_component(repository "${repository}/../../.." ABSOLUTE)
set(ROHIL_PYTHON "${repository}/.venv/bin/python" CACHE FILEPATH "The Python in which rohil is installed")
if(NOT EXISTS "${ROHIL_PYTHON}")
  message(FATAL_ERROR "${ROHIL_PYTHON} is missing: run `make install` first, or set -DROHIL_PYTHON")
endif()

configure_file(rohil.in rohil @ONLY)
install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/rohil" DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY "${repository}/launch" DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_package()
