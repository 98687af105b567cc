# RANKCAST_SANITIZE=address adds ASan and UBSan, and with Clang the coverage that guides libFuzzer.
# RANKCAST_SANITIZE=thread adds TSan. scripts/sanitize and scripts/fuzz set it.
if(RANKCAST_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(RANKCAST_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
elseif(RANKCAST_SANITIZE)
  message(FATAL_ERROR "RANKCAST_SANITIZE is ${RANKCAST_SANITIZE}; use address or thread")
endif()

if(RANKCAST_SANITIZE)
  add_compile_options(${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()

if(RANKCAST_SANITIZE STREQUAL address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(RANKCAST_FUZZ ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
  target_compile_options(rankcast::json INTERFACE -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignores.txt)
endif()
