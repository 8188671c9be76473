# The target `spark`: what runs Galley in Spark's processes. The program needs none of it.
set(GALLEY_SPARK_ENVIRONMENT ${PROJECT_SOURCE_DIR}/.env/spark
    CACHE PATH "The packages of tests/spark-environment.yml: a JDK, and the Spark 3.5 that the jar is compiled against")
set(jdk ${GALLEY_SPARK_ENVIRONMENT}/lib/jvm)
set(spark_jars ${GALLEY_SPARK_ENVIRONMENT}/lib/python3.11/site-packages/pyspark/jars)

# It is the first in its namespace, so it gives plug-ins and libraries its symbols just as the program does.
add_library(galley_library SHARED EXCLUDE_FROM_ALL src/cli/library.cpp src/cli/allocator.cpp)
set_target_properties(galley_library PROPERTIES OUTPUT_NAME galley)
target_compile_options(galley_library PRIVATE -O1)
target_link_libraries(galley_library PRIVATE galley_cli mimalloc)
# A bundle has libgalley_llvm.so beside it, and the other libraries in lib/.
target_link_options(galley_library PRIVATE LINKER:-Bsymbolic LINKER:-rpath,$ORIGIN/lib:$ORIGIN LINKER:--disable-new-dtags)

add_library(galley_loader SHARED EXCLUDE_FROM_ALL src/spark/loader.c)
target_include_directories(galley_loader SYSTEM PRIVATE ${jdk}/include ${jdk}/include/linux)
target_compile_definitions(galley_loader PRIVATE _GNU_SOURCE)
set_target_properties(galley_loader PROPERTIES SKIP_BUILD_RPATH ON)
# JNI prescribes the parameters.
target_compile_options(galley_loader PRIVATE -O2 -Wno-unused-parameter)

function(galley_jar name main_class)
  set(classes ${PROJECT_BINARY_DIR}/classes/${name})
  file(CONFIGURE OUTPUT ${classes}.manifest CONTENT "Main-Class: ${main_class}\nPremain-Class: galley.Quiet\n")
  add_custom_command(
    OUTPUT ${name}.jar
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${classes}
    # Spark's own jars would fail the two checks that are left out.
    COMMAND ${jdk}/bin/javac --release 11 -proc:none -Xlint:all,-path,-classfile -Werror -cp "${spark_jars}/*"
            -d ${classes} ${ARGN}
    COMMAND ${jdk}/bin/jar --create --file ${name}.jar --manifest ${classes}.manifest -C ${classes} .
            -C ${PROJECT_SOURCE_DIR}/java galley/quiet.properties
    DEPENDS ${ARGN} java/galley/quiet.properties
    VERBATIM)
  add_custom_target(${name} DEPENDS ${name}.jar)
endfunction()

file(GLOB java_sources CONFIGURE_DEPENDS java/galley/*.java)
galley_jar(galley-spark galley.Main ${java_sources})
# For the tests and the benchmarks.
galley_jar(galley-shared-context galley.SharedContext ${java_sources} ${PROJECT_SOURCE_DIR}/tests/spark/SharedContext.java)

add_custom_target(spark DEPENDS galley galley_library galley_loader galley-spark)
