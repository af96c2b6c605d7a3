"""The Knox test of near repeats: do events that are near in space also come close in time?"""
