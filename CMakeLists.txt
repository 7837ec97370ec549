cmake_minimum_required(VERSION 3.18)
project(jaxdsp LANGUAGES CXX)

# In a subdirectory, object files survive the cache reset that every isolated build starts with.
add_subdirectory(xla_ffi)
