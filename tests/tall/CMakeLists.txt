crunch_add_kernel_tests(tall SOURCES reduced_qr.cpp vendor_product.cpp LIBRARIES crunch_tall)
