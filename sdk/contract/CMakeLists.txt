set(folder ${PROJECT_SOURCE_DIR}/contract/cards)

# embed(PREFIX OUTPUT) writes {"name", "text"} for each PREFIX*.json, as C.
function(embed prefix output)
    file(GLOB files RELATIVE ${folder} CONFIGURE_DEPENDS ${folder}/${prefix}*.json)
    set(rows "")
    foreach(file IN LISTS files)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
        file(READ ${folder}/${file} text)
        string(REGEX REPLACE "[\r\n]+ *" "" text "${text}")
        string(REGEX REPLACE "([\\\"?])" "\\\\\\1" text "${text}")
        string(REGEX REPLACE "\\.json$" "" name ${file})
        string(APPEND rows "{\"${name}\", \"${text}\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT ${output} CONTENT "@rows@" @ONLY)
endfunction()

embed("" cards.inc)
embed(shared/ shared_facts.inc)
target_sources(nk_internal PRIVATE cards.c)
set_property(SOURCE cards.c TARGET_DIRECTORY nk_internal
    PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
