cmake_minimum_required(VERSION 3.20)
project(syncline VERSION 0.1.0 LANGUAGES C CXX)

option(SYNCLINE_SANITIZE "Build with ASan and UBSan, and build the unit tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Werror
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes> $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
    $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
if(SYNCLINE_SANITIZE)
    set(CMAKE_C_FLAGS_RELEASE "-O1 -g")
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
else()
    set(CMAKE_C_FLAGS_RELEASE "-O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2 -fno-plt")
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE} -DNDEBUG")
add_link_options(-Wl,--as-needed)

find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
    gmp
    hiredis
    libcrypto
    libcurl
    libevent
    libutf8proc
    libxxhash
    lua5.4
    rdkafka
    yaml-0.1)

file(GLOB_RECURSE ENGINE_SOURCES CONFIGURE_DEPENDS common/*.c common/*.cpp services/*.c)
add_library(engine STATIC ${ENGINE_SOURCES})
target_include_directories(engine PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(engine PUBLIC SYNCLINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(engine PUBLIC PkgConfig::LIBRARIES simdjson::simdjson csv m)
set_source_files_properties(common/base/file.c PROPERTIES COMPILE_DEFINITIONS SYNCLINE_SOURCE="${PROJECT_SOURCE_DIR}")

file(GLOB CLI_SOURCES CONFIGURE_DEPENDS cli/*.c)
add_executable(syncline ${CLI_SOURCES})
target_link_libraries(syncline PRIVATE engine)

if(SYNCLINE_SANITIZE)
    enable_testing()
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
    file(GLOB UNIT_TESTS CONFIGURE_DEPENDS tests/unit/test_*.c)
    foreach(source ${UNIT_TESTS})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE engine PkgConfig::CMOCKA)
        add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    endforeach()
endif()
