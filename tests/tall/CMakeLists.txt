crunch_add_kernel_tests(tall SOURCES row_tree.cpp vendor_product.cpp LIBRARIES crunch_tall)
