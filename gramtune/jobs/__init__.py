"""The steps of a job as plain functions. `transforms` says how each is spread over workers.

inputs       reads and checks what the task names
staging      puts it where any worker can reach it
job          what a worker knows
decoding     audio to scored texts
neighbours   λ of each LM word
fitting      the CRF, and every system at a fanout
judging      each system's decisions
publishing   the files of the release
"""
