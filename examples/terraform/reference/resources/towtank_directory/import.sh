# Adopts the files in the folder whose first line is towtank's header.
terraform import towtank_directory.shop ./out
