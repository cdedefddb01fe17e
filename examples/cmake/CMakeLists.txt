cmake_minimum_required(VERSION 3.21)
project(Orders C)

find_package(Tenon 0.1 REQUIRED)
tenon_add_job(totals SPEC totals.lua)
install(TARGETS totals)
