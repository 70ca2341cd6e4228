# A project of its own, built against an installed gpubaton. It makes gpubaton.jar, which carries
# the JNI library and libgpubaton.
cmake_minimum_required(VERSION 3.25)
project(gpubaton_java LANGUAGES CXX)

find_package(gpubaton REQUIRED)
find_package(Java 17 REQUIRED COMPONENTS Development)
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
cmake_path(GET javac PARENT_PATH jdk_bin)
cmake_path(GET jdk_bin PARENT_PATH JAVA_HOME)
find_package(JNI REQUIRED OPTIONAL_COMPONENTS JVM)
find_program(SWIG_EXECUTABLE swig HINTS ${PROJECT_SOURCE_DIR}/../../.venv/bin)
find_package(SWIG 4.4 REQUIRED COMPONENTS java)

get_target_property(include gpubaton::gpubaton INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB headers CONFIGURE_DEPENDS ${include}/gpubaton/*.h)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(wrapper ${PROJECT_BINARY_DIR}/native_wrap.cpp)
add_custom_command(
  OUTPUT ${wrapper} ${generated}/gpubaton/Gpubaton.java
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${generated}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}/gpubaton
  COMMAND ${SWIG_EXECUTABLE} -java -c++ -Werror -package gpubaton
          -I${include} -I${PROJECT_SOURCE_DIR}/..
          -outdir ${generated}/gpubaton -o ${wrapper} ${PROJECT_SOURCE_DIR}/native.i
  DEPENDS native.i glue.i results.i ../gpubaton.i ${headers}
  VERBATIM)

add_library(gpubaton_jni MODULE ${wrapper})
target_compile_features(gpubaton_jni PRIVATE cxx_std_20)
target_compile_options(gpubaton_jni PRIVATE -O1 -fno-strict-aliasing)
target_link_libraries(gpubaton_jni PRIVATE gpubaton::gpubaton JNI::JNI)
set_target_properties(gpubaton_jni PROPERTIES CXX_VISIBILITY_PRESET hidden SKIP_BUILD_RPATH ON)

file(GLOB sources CONFIGURE_DEPENDS gpubaton/*.java)
foreach(kind Device Graphics Buffer Image Ring ExternalMemory Semaphore Pinned Allocation
             Submission GlBatch)
  configure_file(Handle.java.in handles/Gpb${kind}.java @ONLY)
  list(APPEND sources ${PROJECT_BINARY_DIR}/handles/Gpb${kind}.java)
endforeach()

file(CONFIGURE OUTPUT manifest.txt CONTENT "Automatic-Module-Name: gpubaton
Implementation-Version: ${gpubaton_VERSION}
")
set(content ${PROJECT_BINARY_DIR}/content)
set(jar ${PROJECT_BINARY_DIR}/gpubaton.jar)
add_custom_command(
  OUTPUT ${jar}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${content}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${content}/gpubaton/native
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 17 -Xlint:all -Werror -d ${content}
          -sourcepath ${generated} ${generated}/gpubaton/Gpubaton.java ${sources}
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:gpubaton_jni>
          $<TARGET_SONAME_FILE:gpubaton::gpubaton> ${content}/gpubaton/native
  COMMAND ${Java_JAR_EXECUTABLE} --create --file ${jar} --manifest manifest.txt -C ${content} .
  DEPENDS gpubaton_jni $<TARGET_FILE:gpubaton::gpubaton> ${generated}/gpubaton/Gpubaton.java
          ${sources} ${PROJECT_BINARY_DIR}/manifest.txt
  VERBATIM)
add_custom_target(jar ALL DEPENDS ${jar})
install(FILES ${jar} DESTINATION share/java)
