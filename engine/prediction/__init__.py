"""What would a response be that was not measured?"""
